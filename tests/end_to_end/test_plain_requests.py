"""Model-written requests that no phrase spells out, and that a fresh profile must answer with no model."""

PLAIN = {
    "add passport and charger to the packing list": (
        "list.addItems",
        {"items": ["passport", "charger"], "list": "packing"},
    ),
    "remove the charger from the packing list": (
        "list.removeItems",
        {"items": ["charger"], "list": "packing"},
    ),
    "add Dune to my reading list": ("list.addItems", {"items": ["Dune"], "list": "reading"}),
    "set a pasta timer for 9 minutes": ("clock.setTimer", {"name": "pasta", "duration": "9 minutes"}),
    "play Blue in Green by Miles Davis": ("player.play", {"track": "Blue in Green", "artist": "Miles Davis"}),
    "what is the capital of Peru": ("chat.reply", {}),
}


async def test_plain_requests_need_no_model(rote):
    for request, wanted in PLAIN.items():
        turn = await rote.dispatcher.translate(request, use_model=False)
        assert [(call.action, call.parameters) for call in turn.calls] == [wanted], request
