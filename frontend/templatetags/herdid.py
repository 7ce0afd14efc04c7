from collections.abc import Mapping
from typing import Any

from django import template
from django.templatetags.static import static
from django.utils.html import format_html

from herd import videos
from herd.models import Trait
from recognition.vision.boxes import Box

register = template.Library()


@register.simple_tag
def icon(name: str) -> str:
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static("frontend/icons.svg"), name
    )


@register.filter
def percent(confidence: float) -> str:
    """Never rounds to a certainty that the model doesn't have."""
    return "over 99%" if confidence > 0.99 else "under 1%" if confidence < 0.01 else f"{confidence:.0%}"


@register.filter
def position(box: Box) -> str:
    return f"left:{box.x0:.2%};top:{box.y0:.2%};width:{box.width:.2%};height:{box.height:.2%}"


@register.filter
def at(mapping: Mapping[Any, Any], key: Any) -> Any:
    return mapping.get(key)


@register.filter
def trait_name(trait: str) -> str:
    return Trait(trait).label.lower()


@register.filter
def trait_names(traits: list[str]) -> str:
    return " and ".join(map(trait_name, traits))


@register.filter
def minutes(seconds: int) -> str:
    return "under a minute" if seconds < 60 else f"about {round(seconds / 60)} min"


register.filter("clock", videos.clock)
