# The loop `for TARGET in stream: BODY else: ELSE`, for each form of stream in turn. A step takes
# its operands in a tuple, where a call leaves them as they are.


def mapped():
    for _item in _source:
        _admit((_item,))
        TARGET = _element((_item,))
        BODY
    else:
        _finish(())
        ELSE


def filtered():
    for _item in _source:
        if _admit((_item,)):
            TARGET = _element((_item,))
            BODY
    else:
        ELSE


def nested():
    for _item in _source:
        if _admit((_item,)):
            for TARGET in _element((_item,)):
                BODY
            else:
                continue
            break
    else:
        ELSE


def counted():
    _position, _broken = 0, False
    if _room_before((0,)):
        for _item in _source:
            if not _room_after((_position,)):
                break
            _position += 1
            for TARGET in (_element((_item, _position - 1)),):
                BODY
            else:
                if _room_before((_position,)):
                    continue
                break
            _broken = True
            break
    if not _broken:
        ELSE
