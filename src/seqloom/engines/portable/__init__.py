"""Runs a model that was exported to CTranslate2.

An exported folder carries these modules. So they import only each other, `seqloom.modeling.text`,
ctranslate2 and tokenizers. Only a sentencepiece tokenizer needs transformers too.
"""
