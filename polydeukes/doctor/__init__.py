"""Is everything in place, and does it really run?"""
