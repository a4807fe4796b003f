"""Settings, root URLs, WSGI and the Celery app."""
