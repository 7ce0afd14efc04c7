from celery import Celery

app = Celery("herdid", include=["recognition.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
