"""The networks, their batches and their fitting, below the level of `train_melody`."""

from dataclasses import replace

import numpy as np
import pytest
from melodies import HARBOUR, LANTERNS, abc

torch = pytest.importorskip("torch")

import motivic
from motivic.concepts.concept import NOTHING
from motivic.concepts.conditioning import SCALE
from motivic.concepts.named import CONCEPTS, NAMED
from motivic.concepts.symbols import PITCH, last_pitches
from motivic.corpus.beats import Corpus
from motivic.corpus.piece import Piece
from motivic.errors import RequestError
from motivic.evaluation.melody.likeness import note_f1
from motivic.melody.vae.latents import Latents
from motivic.melody.vae.model import Model
from motivic.papers.extres.unmasked import nll
from motivic.training.checkpoint import best_metrics
from motivic.training.melody.batches import BatchSampler
from motivic.training.melody.export import export, load_vae
from motivic.training.melody.fit import VaeSettings, fit
from motivic.training.melody.network import recent_pitches
from motivic.training.melody.paper.beta_search import BETAS, MAX_TRIALS, largest_beta
from motivic.training.melody.paper.presets import PAPER_PRESETS
from motivic.training.melody.presets import Preset
from motivic.training.optimizers import Muon

CORPUS = Corpus.of([Piece.of(LANTERNS), Piece.of(HARBOUR)])
RHYTHM, CONTOUR = CONCEPTS["rhythm"], CONCEPTS["contour"]
SMALL = Preset(width=16, dropout=0.1)
FOUR_BARS = ("paper-96", "beat-96")


def sampled(sampler, rows=200, beats=16):
    return sampler.sample(np.random.default_rng(0), rows, beats)


def test_batches_are_transposed_with_their_keys():
    tokens, labels, conditioning, _ = sampled(BatchSampler(CORPUS, CONTOUR, "residual"))
    assert (CONTOUR.extract(tokens.flatten(1).numpy()) == labels.flatten(1).numpy()).all()
    scales = conditioning[:, 0, SCALE]
    assert len(scales.unique(dim=0)) == 13  # twelve keys, and none
    for row, scale in zip(tokens, scales, strict=True):
        assert not scale.any() or scale[(row[row >= PITCH] - PITCH) % 12].all()


def test_a_concept_that_reads_keys_gives_a_tune_the_same_labels_in_every_key():
    concept, tune = NAMED["diatonic-interval"], abc("G2 FG cB A2|", key="G")
    labels = sampled(
        BatchSampler(Corpus.of([Piece.of(tune)]), concept, "extraction"), beats=4
    ).tokens
    (only,) = labels.flatten(1).unique(dim=0).tolist()
    assert [concept.label_names[label] for label in only] == concept.of(tune)


def test_the_papers_fragments_are_whole_bars_of_common_time_in_all_of_its_range():
    waltz, wide = abc("CDEFGA|BcdefG|", "3/4"), abc("C,2 c'2 C2 C2|")
    corpus = Corpus.of([Piece.of(tune) for tune in (waltz, abc("C2 D2 E4|"), wide)])
    batch = sampled(PAPER_PRESETS["paper-24"].sampler(corpus, RHYTHM, "residual"), 1000, 4)
    pitches = batch.tokens[batch.tokens >= PITCH].view(-1, 3) - PITCH + 48
    assert (pitches.diff() == 2).all()
    assert (pitches.min(), pitches.max(), batch.noise_level.max()) == (55, 84, 0)
    with pytest.raises(RequestError, match="16 beats in 4/4"):
        PAPER_PRESETS["paper-96"].sampler(corpus, RHYTHM, "residual")


def test_the_presets_have_the_papers_settings():
    one, four = PAPER_PRESETS["paper-24"], PAPER_PRESETS["paper-96"]
    latents = [p.config(c, "residual").latent for c in (RHYTHM, NOTHING) for p in (one, four)]
    assert latents == [16, 32, 32, 64]
    betas = [one.settings(c, s).beta for c in CONCEPTS.values() for s in ("residual", "extraction")]
    assert betas == [0.7, 0.7, 1.0, 0.7, 0.9, 0.7]
    assert not four.settings(RHYTHM, "residual").teacher_forcing
    lstms = [m for m in one.network(RHYTHM, "residual").modules() if isinstance(m, torch.nn.LSTM)]
    assert [(m.num_layers, m.hidden_size, m.bidirectional) for m in lstms] == [(2, 192, False)] * 2


def test_the_per_beat_preset_has_the_papers_encoder_and_one_latent():
    """The paper's own modules, given the same weights, compute the same posterior."""
    ours = PAPER_PRESETS["beat-96"].network(RHYTHM, "residual").encoder
    paper = replace(PAPER_PRESETS["paper-96"], width=64).network(RHYTHM, "residual").encoder
    paper.lstm.load_state_dict(ours.lstm_weights())
    paper.token, paper.label = ours.token, ours.label
    paper.moments[0], paper.moments[2] = ours.hidden, ours.moments
    tokens, labels, *_ = sampled(PAPER_PRESETS["beat-96"].sampler(CORPUS, RHYTHM, "residual"), 2)
    posterior = ours(tokens, None, labels, None)
    torch.testing.assert_close(posterior, paper(tokens, None, labels, None))
    assert posterior[0].shape == (2, 1, 32)


def test_the_per_beat_presets_encoder_remembers_the_first_bar_before_any_training():
    encoder = PAPER_PRESETS["beat-96"].network(NOTHING, "residual").encoder
    tokens = torch.zeros(3, 16, 6, dtype=torch.long)
    tokens[1, 1], tokens[2, 14] = 20, 20
    plain, early, late = encoder(tokens, None, None, None)[0]
    assert (early - plain).norm() > 0.3 * (late - plain).norm() > 0


def test_training_sees_the_last_pitches_that_inference_does():
    tokens = torch.tensor([[[1, 0, 7, 0, 9, 1], [0, 9, 4, 0, 0, 5]]])
    recent = recent_pitches(tokens).flatten(1, 2)[0]
    assert recent[:, 0].tolist() == last_pitches(tokens.flatten().numpy()).tolist()
    assert recent[-1].tolist() == [4, 9, 9]


@pytest.mark.parametrize("preset", [SMALL, replace(PAPER_PRESETS["paper-24"], width=16)])
def test_without_teacher_forcing_the_decoder_is_fed_its_own_choices(preset):
    vae = preset.network(CONTOUR, "residual").eval()
    _, labels, conditioning, noise_level = sampled(
        preset.sampler(CORPUS, CONTOUR, "residual"), 8, 4
    )
    latent = torch.randn(8, 4, preset.latent)
    free = vae.head(*vae.head_inputs(labels, conditioning, latent, noise_level, None))
    assert torch.equal(
        free, vae.head(*vae.head_inputs(labels, conditioning, latent, noise_level, free.argmax(-1)))
    )


def test_every_weight_of_the_papers_model_learns_in_half_precision(monkeypatch):
    # oneDNN has no bfloat16 LSTM on a processor without bfloat16. PyTorch's own has.
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)
    preset = replace(PAPER_PRESETS["paper-24"], width=16)
    vae = preset.network(CONTOUR, "residual")
    with torch.autocast("cpu", torch.bfloat16):
        done = vae(
            *sampled(preset.sampler(CORPUS, CONTOUR, "residual"), 8, 4), teacher_forcing=False
        )
    done.nll.backward()
    assert all(weight.grad.any() for weight in vae.parameters())


@pytest.mark.parametrize(
    "preset", [SMALL, *(replace(PAPER_PRESETS[n], width=16) for n in FOUR_BARS)]
)
def test_an_exported_network_gives_pytorchs_losses_and_comes_back(preset, tmp_path):
    vae = preset.network(CONTOUR, "residual").eval()
    tokens, labels, conditioning, noise_level = sampled(
        preset.sampler(CORPUS, CONTOUR, "residual"), 1
    )
    expected = vae(tokens, labels, conditioning, 0 * noise_level, sample_posterior=False)
    export({"contour-residual": vae}, tmp_path)
    network = Model.open(tmp_path).networks["contour-residual"]
    flat, given = tokens.flatten(1).numpy(), labels.flatten(1).numpy()
    posterior = network.encode(flat, given, conditioning.numpy())
    nats = nll(network, Latents.noiseless(posterior.mean), given, conditioning[0].numpy(), flat)
    assert nats[0] / 16 == pytest.approx(expected.nll.item(), rel=0.01)
    assert posterior.kl()[0] / 16 == pytest.approx(expected.kl.item(), rel=0.02)
    again = load_vae(network).eval()(
        tokens, labels, conditioning, 0 * noise_level, sample_posterior=False
    )
    assert torch.allclose(again.logits, expected.logits, atol=0.02)


def test_muon_steps_as_pytorchs_does():
    torch.manual_seed(0)
    ours, theirs = (torch.nn.Parameter(torch.ones(40, 16)) for _ in range(2))
    optimizers = [
        Muon([ours], 0.1),
        torch.optim.Muon([theirs], weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
    ]
    for _ in range(3):
        ours.grad = torch.randn(40, 16)
        theirs.grad = ours.grad.clone()
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = 0.1
            optimizer.step()
    assert (ours - theirs).norm() < 0.05 * (theirs - 1).norm()


def fitted(settings, checkpoint, validation=CORPUS, **options):
    vae = SMALL.network(RHYTHM, "residual")
    sampler = (BatchSampler(corpus, RHYTHM, "residual") for corpus in (CORPUS, validation))
    return vae, fit(vae, *sampler, settings, checkpoint, **options)


def test_a_stopped_run_ends_as_if_it_had_not_stopped(tmp_path):
    settings = VaeSettings(steps=45, beats_per_step=64)
    whole, _ = fitted(settings, tmp_path / "whole")

    def stop(progress, latest):
        if progress > 0.6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fitted(settings, tmp_path / "stopped", on_progress=stop)
    steps = []
    resumed, _ = fitted(
        settings, tmp_path / "stopped", on_progress=lambda done, _: steps.append(done)
    )
    assert steps[0] > 20 / 45 - 1e-9 and len(steps) == 25 + 1  # The last shows the best validation.
    assert all(map(torch.equal, whole.parameters(), resumed.parameters()))


def test_the_best_validation_is_kept_and_not_the_last(tmp_path):
    vae, history = fitted(
        VaeSettings(steps=3, beats_per_step=64, learning_rate=50), tmp_path / "run"
    )
    assert (best_metrics(history).step, history[-1].step) == (0, 3)
    assert all(map(torch.equal, vae.parameters(), SMALL.network(RHYTHM, "residual").parameters()))


def test_a_network_trained_from_nothing_holds_its_tunes(tmp_path):
    preset = Preset(width=48, dropout=0)
    settings = VaeSettings(
        steps=150, beats_per_step=256, beta=0.005, auxiliary_weight=1, learning_rate=0.015
    )
    networks = {}
    for space in ("extraction", "residual"):
        networks[f"rhythm-{space}"] = vae = preset.network(RHYTHM, space)
        sampler = preset.sampler(CORPUS, RHYTHM, space)
        fit(vae, sampler, sampler, replace(settings, validations=1), tmp_path / space)
    export(networks, tmp_path / "model")
    assert note_f1(motivic.reconstruct(HARBOUR, model=tmp_path / "model"), HARBOUR) > 0.8


@pytest.mark.parametrize("limit", [0, *BETAS])
def test_the_search_finds_the_largest_beta_that_is_accurate_enough(limit):
    tried = []
    found = largest_beta(lambda beta: tried.append(beta) or beta, lambda beta: beta <= limit)
    assert found == max(limit, BETAS[0])
    assert len(tried) <= MAX_TRIALS
