"""Fits a line to data/points.csv by gradient descent."""

import csv

STEPS = 10
RATE = 0.05

with open("data/points.csv", newline="") as file:
    points = [(float(row["x"]), float(row["y"])) for row in csv.DictReader(file)]

slope = offset = 0.0
for step in range(1, STEPS + 1):
    errors = [(slope * x + offset - y, x) for x, y in points]
    slope -= RATE * sum(error * x for error, x in errors) / len(points)
    offset -= RATE * sum(error for error, _ in errors) / len(points)
    if step % (STEPS // 5) == 0:
        print(f"step {step}: loss {sum(error**2 for error, _ in errors) / len(points):.4f}")

with open("model.txt", "w") as file:
    print(f"y = {slope:.2f} x + {offset:.2f}", file=file)
