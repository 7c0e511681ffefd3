def zip_named(t):
    return None
