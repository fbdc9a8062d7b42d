"""What builds the book and checks it. None of this is installed with the library."""
