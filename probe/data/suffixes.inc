// {suffix, first compute capability that supports it, first toolkit that builds it}
{'a', {9, 0}, {12, 0}},
{'f', {10, 0}, {12, 9}},
