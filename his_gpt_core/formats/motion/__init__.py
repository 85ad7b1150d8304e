"""One person's motion, and libraries of labelled clips."""
