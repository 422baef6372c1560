"""Which of the matching pages come first?"""
