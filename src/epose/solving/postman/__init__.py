"""One route along every required edge, as a flow: exact where it can be, with a lower bound."""
