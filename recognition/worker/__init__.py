"""What runs only in Celery workers. It may import torch."""
