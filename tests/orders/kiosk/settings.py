from orders.stores.declaration import Declaration


def declare(env):
    return Declaration(
        store="tests.orders.kiosk.store.KioskStore",
        chosen=bool(env.text("KIOSK_NAME")),
        variables=("KIOSK_",),
        settings={"KIOSK_NAME": env.text("KIOSK_NAME")},
        jobs={"kiosk.count_stock": 1},
    )
