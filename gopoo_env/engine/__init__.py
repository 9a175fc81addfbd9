"""What any game runs on: the state record, random streams, the referee and the kernels."""
