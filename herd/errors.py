class Refused(Exception):
    """A request that can't be carried out. The message is written for the person who made it."""


class Conflict(Refused):
    """It clashes with what is on record, such as a tag in use or a decision made meanwhile."""


class Gone(Refused):
    """What was asked for existed once, and will not come back."""


DISK_FULL = "The disk is full, so nothing more is stored. Make room on it, then try again."
