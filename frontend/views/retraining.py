"""Retraining and its reports."""

from collections import Counter
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST

from frontend import charts
from frontend.forms import RetrainForm
from frontend.views.pages import herd_view, refusal_of, show, showing_refusals, to_trait_page, visitor
from herd.models import Herd, Role, Trait
from recognition import recognizers, reports, results, retrainings, review


@herd_view(Role.VIEWER)
def overview(request: HttpRequest, herd: Herd) -> HttpResponse:
    trait = _trait(request, herd)
    recognizer, training = recognizers.recognizer_for(herd, trait), retrainings.of_encoders(herd, trait).first()
    losses = training.losses if training else []
    highest = max((loss for _, loss in losses), default=0)
    versions = retrainings.encoders().filter(herd=herd, trait=trait)[:12]
    return show(
        request,
        herd,
        "retraining/overview.html",
        trait=trait,
        traits=[each for each in Trait if each in herd.traits or each == trait],
        recognizer=recognizer,
        headline=recognizer.encoder.report and reports.headline(recognizer.encoder.report),
        training=training,
        curve=charts.line(losses, highest),
        highest_loss=highest,
        due=retrainings.due(herd, trait),
        shortfall=retrainings.shortfall(herd, trait),
        learns_little=trait not in retrainings.LEARNS_MOST,
        versions=versions,
        form=RetrainForm(trait=trait),
    )


@require_POST
@herd_view(Role.MANAGER)
def start(request: HttpRequest, herd: Herd) -> HttpResponse:
    trait = _trait(request, herd)
    form = RetrainForm(request.POST, trait=trait)
    with showing_refusals(request):
        if not form.is_valid():
            raise refusal_of(form)
        retrainings.start(herd, trait, by=visitor(request), **form.cleaned_data)
    return to_trait_page("retraining", herd, trait)


@require_POST
@herd_view(Role.MANAGER)
def make_live(request: HttpRequest, herd: Herd, encoder_id: int) -> HttpResponse:
    encoder = get_object_or_404(retrainings.encoders(), herd=herd, pk=encoder_id)
    with showing_refusals(request):
        retrainings.make_live(encoder)
        messages.success(request, f"Switching to {encoder}.")
    return to_trait_page("retraining", herd, encoder.trait)


@herd_view(Role.VIEWER)
def report(request: HttpRequest, herd: Herd, encoder_id: int) -> HttpResponse:
    encoder = get_object_or_404(retrainings.encoders(), herd=herd, pk=encoder_id, report__isnull=False)
    figures: Any = encoder.report
    animals = {str(pk): animal for pk, animal in herd.animals.in_bulk(figures["animals"]).items()}
    tags = [str(animals.get(each, "?")) for each in figures["animals"]]
    mistaken = results.detailed(herd.sightings.filter(pk__in=[pair["sighting"] for pair in figures["confused"]]))
    crops = {str(sighting.pk): sighting.crop.pk for sighting in mistaken}
    tested: Counter[int] = Counter()
    for true, _, count in figures["confusion"]:
        tested[true] += count
    return show(
        request,
        herd,
        "retraining/report.html",
        encoder=encoder,
        headline=reports.headline(figures),
        counts=reports.counts(figures),
        before=reports.headline(figures["before"]),
        weak=[row | {"animal": animals[row["animal"]]} for row in figures["weak"] if row["animal"] in animals],
        confused=[
            row | {name: animals[row[name]] for name in ("animal", "taken_for")} | {"crop": crops.get(row["sighting"])}
            for row in figures["confused"]
            if {row["animal"], row["taken_for"]} <= animals.keys()
        ],
        covers=review.covers(animals.values(), encoder.trait),
        expert=[(label, figures[name], figures["before"].get(name)) for name, label in reports.EXPERT_FIGURES.items()],
        ccr=charts.line((at, ccr) for at, ccr, _ in figures["thresholds"]),
        far=charts.line((at, far) for at, _, far in figures["thresholds"]),
        side=len(tags),
        cells=[
            (true, said, f"{0.2 + 0.8 * count / tested[true]:.2f}", f"{tags[true]} named {tags[said]}: {count}")
            for true, said, count in figures["confusion"]
        ],
        dots=[(round(3 + 94 * x, 1), round(3 + 94 * y, 1), charts.hue(own), tags[own]) for x, y, own in figures["map"]],
    )


def _trait(request: HttpRequest, herd: Herd) -> Trait:
    asked = request.GET.get("trait", "")
    usual = next((trait for trait in herd.traits if trait in retrainings.LEARNS_MOST), herd.traits[0])
    return Trait(asked if asked in Trait.values else usual)
