"""Finding the controller and calling it."""
