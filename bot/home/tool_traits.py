"""What each tool declares about itself, so that other code need not list tools by name."""

from enum import Flag, auto


class Trait(Flag):
    NONE = 0
    READS_WORKSPACE = auto()  # an agent that may change nothing can examine files with it
    READS_WEB = auto()
    READS_MEMORY = auto()
    EDITS_FILES = auto()
    HANDS_OFF = auto()  # it starts work that another agent does
    TAKES_WHY = auto()  # it needs a `why` argument, which its card shows
    LOOKS_UP = auto()  # a short remark before a call to it only announces the call
    RECORDS = auto()  # its result tells the model nothing new
    MANAGES_CARDS = auto()  # given, listed or not, to work whose other tools can raise a card
