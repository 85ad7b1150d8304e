"""The networks that segment a cloud and embed its objects."""
