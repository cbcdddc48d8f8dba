"""Keeping `generate` to the rules."""

import torch
from transformers import LogitsProcessor

from goformer.errors import InvalidMoveError
from goformer.rules import Board, Move
from goformer.rules.coordinates import Color
from goformer.tokenizer.vocabulary import MARK_ID, PASS_ID, TOKENS, move_ids


class LegalMovesLogitsProcessor(LogitsProcessor):
    """Allows only legal moves, and puts `>` before each later move of the side that it marks.

    >>> from goformer import GoFormerForCausalLM, GoTokenizer, checkpoint
    >>> model = GoFormerForCausalLM.from_pretrained(checkpoint("goformer-19"))
    >>> prompt = GoTokenizer()("1. >Dp Ra 2. >", return_tensors="pt")
    >>> legal = [LegalMovesLogitsProcessor()]
    >>> model.generate(**prompt, logits_processor=legal, max_new_tokens=30).shape
    torch.Size([1, 35])
    """

    def __init__(self, board_size: int = 19) -> None:
        self._size = board_size
        self._ids = move_ids(board_size)
        self._indices = {int(token): index for index, token in enumerate(self._ids)}

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        allowed = torch.zeros(scores.shape, dtype=torch.bool)
        for row, tokens in enumerate(input_ids.tolist()):
            allowed[row, self._next_tokens(tokens)] = True
        return scores.masked_fill(~allowed.to(scores.device), -torch.inf)

    def _next_tokens(self, tokens: list[int]) -> list[int]:
        moves: list[Move] = []
        turn, marked = Color.BLACK, None
        for token in tokens:
            if token == MARK_ID:
                marked = turn
            elif token in self._indices:
                moves.append(Move(turn, self._indices[token]))
                turn = turn.opponent
            elif token < PASS_ID:
                where = f"move {len(moves) + 1} ({TOKENS[token]})"
                raise InvalidMoveError(f"{where} is off the {self._size}×{self._size} board")
        board = Board(self._size)
        board.replay(moves)
        if marked == turn and tokens[-1] != MARK_ID:
            return [MARK_ID]
        return self._ids[board.legal_mask()].tolist()
