"""Five made-up scenarios, their fact sheets, and a scorer of everyday questions about them."""
