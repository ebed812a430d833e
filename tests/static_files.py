"""ServeStatic for test clients. Each would index every file, and start an event loop for each request."""

from asgiref.sync import async_to_sync, sync_to_async
from django.conf import settings
from servestatic.middleware import ServeStaticMiddleware


def when_asked_for(get_response):
    def respond(request):
        if not request.path.startswith(settings.STATIC_URL):
            return get_response(request)
        return async_to_sync(ServeStaticMiddleware(sync_to_async(get_response)))(request)

    return respond
