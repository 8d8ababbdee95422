"""A user's own collection: its index, and searching, labelling and exploring it."""
