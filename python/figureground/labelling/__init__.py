"""A page, served to this user alone, on which to label the objects in photos."""
