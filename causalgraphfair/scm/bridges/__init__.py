"""From an SCM to other libraries: networkx, DoWhy and matplotlib. Each loads when first used."""
