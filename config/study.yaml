# The default, with the replicates that its CNN and SGD comparisons need.
require_all: true
