"""From a diagram to a fair model, on a population whose true counterfactuals are known."""

import causalgraphfair as cgf

# Invented loan applicants. With your own tables, use cgf.Graph.from_pandas or from_csv.
population = cgf.datasets.loans_population()
graph = population.graph
print(graph, end="\n\n")

# Say what causes what. A column that is no key is assumed to be beyond gender's reach.
scm = cgf.SCM(
    {
        cgf.EDGES: ["gender", "city"],
        "schooling": ["gender", "age"],
        "income": ["gender", "schooling", "age", cgf.neighbors("gender")],
        "savings": ["income"],
    }
).fit(graph)
print(scm.summary().to_string(), end="\n\n")

# Hiding the column does not help: its effects are still in income, savings and contacts.
models = {
    "plain": cgf.train(graph, method="plain"),
    "unaware": cgf.train(graph, method="unaware"),
    "fair": cgf.train(graph, scm),
}
print(cgf.compare(models, graph, scm), end="\n\n")

# Because these people are invented, we can check the audit against the truth.
truth = population.counterfactual({"gender": lambda g: "male" if g == "female" else "female"})
test = graph.mask("test")
for name, model in models.items():
    rate = cgf.metrics.flip_rate(model.predict(graph)[test], model.predict(truth)[test])
    print(f"{name}: {rate:.1%} of decisions really change when everyone's gender does")
