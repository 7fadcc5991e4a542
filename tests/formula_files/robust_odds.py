import math


def borrowing(w, prior_mean, prior_var, vague_mean, vague_var, y, v):
    a = prior_var + v
    b = vague_var + v
    bf = math.sqrt(b / a) * math.exp(0.5 * ((y - vague_mean) ** 2 / b - (y - prior_mean) ** 2 / a))
    borrow_prob = w * bf / (w * bf + 1 - w)
    return {"borrow_prob": borrow_prob}
