"""What does a hit show of its page?"""
