def mail_unread() -> None:
    pass
