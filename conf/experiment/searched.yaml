# @package _global_
# Tours from the search engine fill the replay buffer at first.
model:
  searched_share: 0.4
