"""What surrounds the choice of an object: checks, reasons, questions and replies."""
