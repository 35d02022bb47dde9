import pytest


@pytest.fixture(scope="session")
def torch():
    return pytest.importorskip("torch", reason="PyTorch is not installed; it comes with the `viewers` extra")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """A feature cache of the test's own."""
    monkeypatch.setattr("streamgaze.viewers.study.default_cache", lambda: tmp_path / "cache.sqlite")


@pytest.fixture(scope="session")
def resnet(torch):
    """The name of the real ResNet, once it is known to be at hand."""
    import huggingface_hub

    name = "microsoft/resnet-50"
    try:
        huggingface_hub.hf_hub_download(name, "config.json")
    except huggingface_hub.errors.LocalEntryNotFoundError as error:
        pytest.skip(f"the Hugging Face hub cannot be reached ({error})")
    return name


@pytest.fixture(scope="session")
def tiny_clip(torch, tmp_path_factory):
    """A folder with CLIP's architecture and tokenizer, but few and random weights."""
    from transformers import CLIPConfig, CLIPModel, CLIPTokenizer

    letters = "abcdefghijklmnopqrstuvwxyz"
    words = [*letters, *(f"{letter}</w>" for letter in letters), "<|startoftext|>", "<|endoftext|>"]
    small = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    ends = {"bos_token_id": len(words) - 2, "eos_token_id": len(words) - 1}
    config = CLIPConfig(
        text_config={**small, **ends, "vocab_size": len(words)},
        vision_config={**small, "image_size": 32, "patch_size": 8},
        projection_dim=16,
    )
    torch.manual_seed(0)
    folder = tmp_path_factory.mktemp("clip")
    CLIPModel(config).save_pretrained(folder)
    CLIPTokenizer({word: index for index, word in enumerate(words)}, []).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def planted(tmp_path_factory):
    """Eight viewers of two types in rendered rooms: the folder, and each viewer's type."""
    from benchmarks.viewers_scene import plant

    folder = tmp_path_factory.mktemp("planted")
    return folder, plant(folder, viewers=8, types=2, rooms=6, seen=3, looks=14, seed=0)
