from servestatic.middleware import ServeStaticMiddleware


class IndexedOnce(ServeStaticMiddleware):
    """Each test client builds its own middleware, and the index takes longer than most tests."""

    index = {}

    def add_files_from_finders(self):
        if not self.index:
            super().add_files_from_finders()
            self.index.update(self.files)
        self.files = self.index
