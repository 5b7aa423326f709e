"""Time the table of road legs between random stops on an invented city, in a fresh process.

python benchmarks/make_city.py 225 > city.osm
python benchmarks/road_times.py city.osm 1000 [--within KM]
"""

import argparse
import resource
import time

import numpy as np
import osmium

from epose.roads.legs import road_legs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("map")
    parser.add_argument("stops", type=int)
    parser.add_argument("--within", type=float, default=np.inf, help="a square in the middle")
    arguments = parser.parse_args()
    nodes = osmium.FileProcessor(arguments.map, osmium.osm.NODE)
    places = np.array([(node.lat, node.lon) for node in nodes])
    kilometres = (places - places.mean(axis=0)) * (111.2, 111.2 * np.cos(np.radians(places[0, 0])))
    places = places[np.abs(kilometres).max(axis=1) < arguments.within / 2]
    random = np.random.default_rng(0)
    stops = random.choice(places, arguments.stops) + random.normal(0, 2e-4, (arguments.stops, 2))
    started = time.process_time()
    road_legs(arguments.map, stops, [0], str)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{time.process_time() - started:.1f} s of CPU, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
