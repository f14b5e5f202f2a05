site_sources = []
