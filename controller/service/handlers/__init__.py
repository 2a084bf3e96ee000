"""What answers each call, and the views and listings that it is answered with."""
