"""How do pages become segments, and small segments large ones?"""
