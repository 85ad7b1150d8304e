"""`his-ros`: the commands that need a running graph, a file each."""
