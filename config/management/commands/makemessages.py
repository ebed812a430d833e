from django.core.management.commands import makemessages


class Command(makemessages.Command):
    # A guess from a similar string could turn "requested" into "refunded".
    msgmerge_options = [*makemessages.Command.msgmerge_options, "--no-fuzzy-matching"]
