"""`crowdbayes demo`."""

import typer


def demo() -> None:
    """Run both jobs on built-in, simulated crowds."""
    import crowdbayes as cb
    from crowdbayes.datasets import simulated
    from crowdbayes.evaluation.pairwise import order_accuracy

    typer.echo("AGGREGATE: 30 simulated workers label 300 photos and compare 15 designs.\n")
    ability = simulated.abilities(30, tasks=2)
    photos, designs = simulated.labels(ability[0], 300), simulated.preferences(ability[1], 15, 600)
    joint = cb.fit(cb.Composite({"photos": photos.votes, "designs": designs.votes}))
    typer.echo(f"{joint.summary()}\n\n{joint['designs'].ranking.head(3).round(2).to_string()}\n")
    right = (joint["photos"].labels == photos.truth).mean()
    by_majority = (cb.fit(cb.MajorityVote(photos.votes)).labels == photos.truth).mean()
    typer.echo(f"Labels right: {right:.1%} (majority vote: {by_majority:.1%})")
    typer.echo(
        f"Pairs of designs in their true order: {order_accuracy(joint['designs'].scores, designs.truth):.1%}"
    )

    typer.echo("\nASK: simulated workers, wrong one time in five, identify a galaxy among 45 kinds.\n")
    network = cb.datasets.galaxy_zoo()
    (crowd,) = cb.datasets.simulated_crowds(network, 1, noise=0.2)
    typer.echo(f"{crowd.serve(cb.Inquiry(network))}\nTruth: {crowd.truth}")
