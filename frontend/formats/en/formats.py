# A spelled month reads the same in every country.
DATE_FORMAT = "j M Y"
DATETIME_FORMAT = "j M Y, H:i"
