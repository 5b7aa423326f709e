# @package _global_
# The defaults, under a name that a sweep can list.
{}
