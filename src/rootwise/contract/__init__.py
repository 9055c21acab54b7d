"""What callers may ask for, declared once for Python, REST and the command line. It loads no model."""
