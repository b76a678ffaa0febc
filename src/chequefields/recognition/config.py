"""Decoder parameters. A model's confidence is calibrated with them, so its JSON records them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DecoderConfig:
    """The beam widths, priors and likelihood floors of the decoders.

    Attributes:
        structured_beam_width: Beam width for the fields that have a fixed format.
        words_beam_width: Beam width for the amount in words.
        malformed_weight: How much a text that does not parse counts against the texts that do.
        unseen_character_probability: The floor for a character that the grammar needs and the network omits.
        words_temperature: The exponent of the words' likelihood; handwriting rarely spells a word exactly.
        out_of_grammar_likelihood: The tempered likelihood at which the words as probably say something else.
        veto_threshold: A value with less probability than this in any crop is scaled down, to this factor.
        mismatch_prior: The prior odds that words and figures differ in one particular way rather than agree.
        ifsc_priors: The weights of an IFSC with an unknown prefix, and of one of another bank than the MICR
            line's; and the factors for one that is not listed, and for one of another sort code.
        max_pitch_ratio: The widest gap between an account number's digits, relative to their median gap.
    """

    structured_beam_width: int = 10
    words_beam_width: int = 24
    malformed_weight: float = 0.2
    unseen_character_probability: float = 1e-4
    words_temperature: float = 0.3
    out_of_grammar_likelihood: float = 0.001
    veto_threshold: float = 0.05
    mismatch_prior: float = 0.02
    ifsc_priors: tuple[float, float, float, float] = (0.01, 0.2, 0.2, 0.3)
    max_pitch_ratio: float = 1.6


DECODER = DecoderConfig()
