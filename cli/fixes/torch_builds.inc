// PyTorch's official Linux builds. The table only selects a suggested fix: a verdict always comes from the file.
// Columns: the CUDA version; the first and the last minor version of PyTorch 2 with this build (kStillPublished if new
// releases still have it); the architectures for x86_64; the architectures for aarch64.
// If two rows are equally suitable, the later row is selected.
{{11, 8}, 0, 7, "37;50;60;70;75;80;86;90", ""},
{{12, 1}, 1, 5, "50;60;70;75;80;86;90", ""},
{{12, 4}, 4, 6, "50;60;70;75;80;86;90", ""},
{{12, 6}, 6, 14, "50;60;70;75;80;86;90", "80;90"},
{{12, 8}, 7, 7, "75;80;86;90;100;120", "80;90;100;120"},
{{12, 8}, 8, 10, "70;75;80;86;90;100;120", "80;90;100;120"},
{{12, 8}, 11, 11, "75;80;86;90;100;120", "80;90;100;120"},
{{13, 0}, 9, kStillPublished, "75;80;86;90;100;120", "80;90;100;110;120"},
{{13, 2}, 16, kStillPublished, "75;80;86;90;100;120", "80;90;100;110;120"},
