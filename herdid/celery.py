from functools import cache

import redis
from celery import Celery
from django.conf import settings

app = Celery("herdid", include=["recognition.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")


@cache
def redis_client() -> redis.Redis:
    return redis.Redis.from_url(settings.REDIS_URL, socket_timeout=2, retry=None)
