// Bounds a message and folds its spellings into one: full-width forms, traditional characters, line ends.
import { stripVTControlCharacters } from 'node:util'

// A request stands before or after a paste, so the middle of a long message is never read.
const HEAD = 1600
const TAIL = 800

/** Pairs of a traditional character and its simplified form, for those common in requests. */
const PAIRS = [
  '這这個个們们為为爲为麼么麽么嗎吗請请幫帮寫写說说來来時时會会對对於于與与從从將将讓让給给還还沒没後后裡里裏里並并',
  '無无應应該该當当現现實实發发開开關关問问題题錯错誤误報报復复複复覆复檢检測测試试調调優优構构設设計计劃划畫画創创',
  '刪删換换轉转遷迁級级裝装運运執执啟启動动編编譯译碼码檔档專专項项庫库數数據据資资訊讯網网頁页務务組组類类變变參参',
  '單单鈕钮圖图標标籤签簽签選选擇择輸输顯显隱隐樣样顏颜佈布欄栏擊击點点鍵键盤盘滾滚彈弹載载導导匯汇彙汇傳传連连線线',
  '斷断錄录註注冊册戶户帳账賬账號号權权驗验證证認认審审閱阅讀读視视尋寻詢询釋释紹绍區区別别異异義义語语詞词詩诗書书',
  '郵邮講讲話话謝谢歡欢見见氣气興兴覺觉愛爱誰谁歲岁機机學学習习練练訓训準准確确損损評评預预歸归經经絡络種种較较幾几',
  '盡尽儘尽僅仅極极遲迟記记憶忆體体積积儲储緩缓壓压縮缩減减進进輪轮續续論论獻献綜综況况趨趋勢势場场產产業业競竞爭争',
  '規规國国際际內内歷历響响險险風风價价幣币銀银財财貿贸醫医療疗藥药術术電电車车陽阳鏈链農农環环統统係系邏逻輯辑結结',
  '態态狀状屬属長长寬宽邊边間间敗败潰溃壞坏洩泄丟丢亂乱舊旧頭头層层處处週周紀纪總总納纳潤润飾饰簡简詳详細细議议薦荐',
  '舉举決决辦办煩烦繼继補补齊齐腳脚遊游戲戏製制臺台雲云倉仓衝冲併并賴赖條条則则範范圍围質质護护維维擴扩獨独離离遞递',
  '陣阵迴回圓圆兩两萬万億亿費费買买賣卖購购訂订貨货員员師师團团隊队東东樂乐飯饭飲饮麵面課课聽听聲声頻频識识監监誌志',
  '蹤踪隨随難难夠够過过遠远達达滿满順顺願愿須须備备劇剧勝胜協协卻却嚴严壘垒夢梦奮奋寶宝屆届帶带幹干廣广廠厂強强徑径',
  '徵征惡恶慮虑戰战掃扫採采擬拟擷撷敘叙樹树橫横漢汉潛潜濾滤熱热燈灯獲获畢毕礎础稱称穩稳筆笔節节約约紅红純纯終终絕绝',
  '綁绑綠绿繪绘罷罢聯联腦脑臨临藍蓝虛虚觀观觸触許许診诊誠诚談谈負负責责貼贴賽赛軟软輕轻適适鎖锁鏡镜閉闭階阶雙双雜杂',
  '靜静領领額额顧顾',
].join('')

const HAN = /[\u4e00-\u9fff]/g
const SIMPLIFIED = new Map<string, string>()
for (let i = 0; i < PAIRS.length; i += 2) SIMPLIFIED.set(PAIRS.charAt(i), PAIRS.charAt(i + 1))

const clip = (text: string): string =>
  text.length > HEAD + TAIL ? `${text.slice(0, HEAD)}\n${text.slice(-TAIL)}` : text

export function normalise(text: string): string {
  const plain = stripVTControlCharacters(clip(text.trim())).replace(/\r\n?/g, '\n')
  // NFKC can spell one character as eighteen, hence the second clip.
  return clip(plain.normalize('NFKC'))
    .replace(/[\u200b\ufeff]/g, '')
    .replace(/[‘’]/g, "'")
    .replace(HAN, char => SIMPLIFIED.get(char) ?? char)
}
