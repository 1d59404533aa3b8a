"""Load: dataset files into `problems`."""
