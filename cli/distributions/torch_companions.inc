// The normalized names of the distributions that are published with each build of PyTorch.
"torchaudio",
"torchvision",
