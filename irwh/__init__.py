"""irwh: does repeating an insight in a prompt make a language model more accurate, or cheaper?"""
